# Needs the variable MLFLOW_TRACKING_URI, and a default DVC remote in .dvc/config.
# CLOUDHABIT_SOURCE is where pip finds cloudhabit: the URL of a wheel, or git+https://...@TAG.
name: retrain

on:
  push:
    branches: [main]
    paths: [data.dvc, params.yaml]
  pull_request:
    paths: [data.dvc, params.yaml]
  workflow_dispatch:

permissions:
  contents: read

# Two releases at once would each be judged against the same champion.
concurrency: retrain-${{ github.ref }}

jobs:
  retrain:
    runs-on: ${{ vars.TRAINING_RUNNER || 'ubuntu-latest' }}
    # Give "trial" keys that can only read, and let main alone use "release".
    environment: ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' && 'release' || 'trial' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "cloudhabit[train,s3] @ ${SOURCE:?set the variable CLOUDHABIT_SOURCE}"
        env:
          SOURCE: ${{ vars.CLOUDHABIT_SOURCE }}
      - run: cloudhabit retrain ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' && '--release' || '' }}
        env:
          MLFLOW_TRACKING_URI: ${{ vars.MLFLOW_TRACKING_URI }}
          MLFLOW_TRACKING_USERNAME: ${{ secrets.MLFLOW_TRACKING_USERNAME }}
          MLFLOW_TRACKING_PASSWORD: ${{ secrets.MLFLOW_TRACKING_PASSWORD }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      - if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        id: summary
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: comparison
          path: |
            results/summary.md
            results/comparison/
    outputs:
      summary: ${{ steps.summary.outcome }}

  comment:
    needs: retrain
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.retrain.outputs.summary == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: comparison
      - run: gh pr comment "$PULL_REQUEST" --body-file summary.md
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
