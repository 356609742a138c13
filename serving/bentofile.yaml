# `make bento` builds it, with the arguments `model` (a tag in BentoML's model store) and `gpu`.
# BentoML installs packages before it copies the source, so cloudhabit is not among them.
service: serving.service:Cloudhabit
description: Classifies ice particles and sky photos. Its page /docs describes the routes.
include: [serving/service.py, src/cloudhabit/]
python:
  requirements_txt: serving/requirements.txt
  is_src_layout: true
  lock_packages: false
