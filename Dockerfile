# Targets: serve (the default), serve-cuda, train and mlflow.
FROM python:3.11.14-slim-bookworm AS base
RUN useradd --create-home --uid 1000 cloudhabit
ENV PATH=/opt/cloudhabit/bin:$PATH
WORKDIR /home/cloudhabit

FROM base AS source
WORKDIR /source
RUN python -m venv /opt/cloudhabit
COPY constraints.txt dvc.yaml params.yaml pyproject.toml LICENSE README.md ./
COPY stages stages
COPY pipelines pipelines
COPY src src

FROM source AS build-serve
RUN pip install --no-cache-dir --constraint constraints.txt ".[serve]"

# torch's wheels bring CUDA's libraries, so the host needs only the driver and the container toolkit.
FROM build-serve AS build-cuda
RUN pip install --no-cache-dir --constraint constraints.txt ".[serve,gpu]"

FROM build-cuda AS build-train
RUN pip install --no-cache-dir --constraint constraints.txt ".[all]"

FROM source AS build-mlflow
RUN pip install --no-cache-dir --constraint constraints.txt ".[registry]" boto3==1.44.23 psycopg2-binary==2.9.13

FROM base AS mlflow
COPY --from=build-mlflow /opt/cloudhabit /opt/cloudhabit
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
COPY --from=build-train /opt/cloudhabit /opt/cloudhabit
USER 1000
WORKDIR /workspace
ENV DVC_NO_ANALYTICS=1
HEALTHCHECK --interval=5m CMD ["cloudhabit", "--version"]
CMD ["dvc", "repro"]

# Set MLFLOW_TRACKING_URI and CLOUDHABIT_API_KEY. An empty CLOUDHABIT_MODEL means the bundled model.
FROM base AS service
USER 1000
RUN mkdir jobs
ENV CLOUDHABIT_MODEL=models:/habit-vgg16@champion CLOUDHABIT_JOBS=/home/cloudhabit/jobs
EXPOSE 3000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/readyz')"]
CMD ["cloudhabit", "serve", "--host", "0.0.0.0"]

FROM service AS serve-cuda
COPY --from=build-cuda /opt/cloudhabit /opt/cloudhabit
ENV CLOUDHABIT_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM service AS serve
COPY --from=build-serve /opt/cloudhabit /opt/cloudhabit
