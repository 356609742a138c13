"""Note the installed release. Only a workspace has this stage; the repository depends on its own source."""

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.version()
