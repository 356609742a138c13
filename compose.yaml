# A registry, a DVC remote and the service. docs/production.md has the first steps.
name: cloudhabit

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?choose one, and put it in .env}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose one, and put it in .env}

services:
  postgres:
    image: postgres:15.14-bookworm
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one, and put it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
    restart: unless-stopped

  # Only its S3 port asks for a key, so the others listen inside the container alone.
  storage:
    image: chrislusf/seaweedfs:4.18
    command: [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -master.volumeSizeLimitMB=1024, -volume.max=0, -s3, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0]
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: [storage:/data]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  mlflow:
    build: {context: ., target: mlflow}
    environment:
      <<: *s3-keys
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow@postgres/mlflow
      PGPASSWORD: ${POSTGRES_PASSWORD}
      MLFLOW_ARTIFACTS_DESTINATION: s3://mlflow
      MLFLOW_S3_ENDPOINT_URL: http://storage:8333
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,127.0.0.1:5000,localhost:5000
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
      storage: {condition: service_healthy}
    restart: unless-stopped

  # It stops, and is started again, until the registry has a champion.
  service:
    build: {context: ., target: serve}
    environment:
      CLOUDHABIT_API_KEY: ${CLOUDHABIT_API_KEY:?choose one, and put it in .env}
      CLOUDHABIT_MODEL: ${CLOUDHABIT_MODEL-models:/habit-vgg16@champion}
      MLFLOW_TRACKING_URI: http://mlflow:5000
    ports: ["127.0.0.1:3000:3000"]
    volumes: [jobs:/home/cloudhabit/jobs]
    depends_on:
      mlflow: {condition: service_healthy}
    restart: unless-stopped

volumes:
  postgres:
  storage:
  jobs:
