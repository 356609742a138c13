FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY constraints.txt dvc.yaml params.yaml pyproject.toml README.md ./
COPY stages stages
COPY src src
RUN python -m venv /opt/cloudhabit \
    && /opt/cloudhabit/bin/pip install --no-cache-dir --constraint constraints.txt ".[serve]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/cloudhabit /opt/cloudhabit
RUN useradd --create-home --uid 1000 cloudhabit
USER 1000
WORKDIR /home/cloudhabit
# Also set MLFLOW_TRACKING_URI and CLOUDHABIT_API_KEY. An empty CLOUDHABIT_MODEL means the bundled model.
ENV PATH=/opt/cloudhabit/bin:$PATH \
    CLOUDHABIT_MODEL=models:/habit-vgg16@champion
EXPOSE 3000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/readyz')"]
CMD ["cloudhabit", "serve", "--host", "0.0.0.0"]
