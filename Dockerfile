# Targets: serve (the default), serve-cuda, train and mlflow.
FROM python:3.14.8-slim-bookworm AS base
RUN useradd --create-home --uid 1000 cloudhabit
ENV PATH=/opt/cloudhabit/bin:$PATH
WORKDIR /home/cloudhabit

# .dockerignore lets in only what the wheel is built from.
FROM scratch AS source
COPY . /

# The registry holds cloudhabit's models as plain files, so it needs MLflow alone.
FROM base AS mlflow
# constraints.txt has MLflow's version.
# hadolint ignore=DL3013
RUN --mount=from=source,target=/source \
    python -m venv /opt/cloudhabit \
    && /opt/cloudhabit/bin/pip install --no-cache-dir --constraint /source/constraints.txt \
        mlflow boto3==1.45.11 psycopg2-binary==2.9.13
USER 1000
ENV MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI="" MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
EXPOSE 5000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:5000/health')"]
CMD ["mlflow", "server", "--host", "0.0.0.0", "--workers", "2"]

# Mount a workspace at /workspace.
FROM base AS train
# Debian's archive keeps only the newest git, so a pinned one would soon fail to install.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*
RUN --mount=from=source,target=/source \
    python -m venv /opt/cloudhabit \
    && /opt/cloudhabit/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[all]"
USER 1000
WORKDIR /workspace
ENV DVC_NO_ANALYTICS=1
HEALTHCHECK --interval=5m CMD ["cloudhabit", "--version"]
CMD ["dvc", "repro"]

# Set MLFLOW_TRACKING_URI and CLOUDHABIT_API_KEY. An empty CLOUDHABIT_MODEL means the bundled model.
FROM base AS service
RUN install --directory --owner 1000 --group 1000 --mode 700 jobs
ENV CLOUDHABIT_MODEL=models:/habit-vgg16@champion CLOUDHABIT_JOBS=/home/cloudhabit/jobs
EXPOSE 3000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/readyz')"]
CMD ["cloudhabit", "serve", "--host", "0.0.0.0"]

# torch's wheels bring CUDA's libraries, so the host needs only the driver and the container toolkit.
FROM service AS serve-cuda
RUN --mount=from=source,target=/source \
    python -m venv /opt/cloudhabit \
    && /opt/cloudhabit/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[serve,gpu]"
USER 1000
ENV CLOUDHABIT_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM base AS build-serve
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends binutils && rm -rf /var/lib/apt/lists/*
RUN --mount=from=source,target=/source \
    python -m venv /opt/cloudhabit \
    && /opt/cloudhabit/bin/pip install --no-cache-dir --no-compile --constraint /source/constraints.txt "/source[serve]" \
    && sh /source/serving/slim.sh /opt/cloudhabit

FROM service AS serve
COPY --from=build-serve /opt/cloudhabit /opt/cloudhabit
USER 1000
# The image holds no bytecode. What the first process compiles, the workers find here.
ENV PYTHONPYCACHEPREFIX=/home/cloudhabit/.cache/python
