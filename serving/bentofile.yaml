# From the repository's root: bentoml build -f serving/bentofile.yaml .
service: serving.service:Cloudhabit
include: [serving/service.py, src/cloudhabit/, pyproject.toml, LICENSE, README.md]
exclude: [src/cloudhabit/ops/template/]
python:
  packages: ["./src[serve]"]
  lock_packages: false
