# `make bento` builds it. BentoML installs packages before it copies the source, so cloudhabit is not among them.
service: serving.service:Cloudhabit
include: [serving/service.py, src/cloudhabit/]
exclude: [src/cloudhabit/ops/template/, src/cloudhabit/ops/pipelines/]
python:
  requirements_txt: serving/requirements.txt
  is_src_layout: true
  lock_packages: false
