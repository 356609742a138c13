# Needs the variable MLFLOW_TRACKING_URI, and a default DVC remote in .dvc/config.
# A workspace also needs the variable CLOUDHABIT_SOURCE: the URL of a wheel, or git+https://...@TAG.
name: retrain

on:
  push:
    branches: [main]
    paths: [data.dvc, params.yaml, "gx/**", "labels/**"]
  pull_request:
    paths: [data.dvc, params.yaml, "gx/**", "labels/**"]
  workflow_dispatch:

permissions:
  contents: read

# Two releases at once would each be judged against the same champion.
concurrency: retrain-${{ github.ref }}

jobs:
  skip-fork:
    if: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
    runs-on: ubuntu-latest
    steps:
      - name: Say why nothing is retrained
        run: |
          echo "::notice title=Retraining skipped::$REASON"
          echo "$REASON" >> "$GITHUB_STEP_SUMMARY"
        env:
          REASON: >-
            Retraining was skipped, since a pull request from a fork gets no keys to the data and the registry.
            A maintainer can push its commits to a branch here, and open a pull request from that.

  retrain:
    if: ${{ github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ${{ vars.TRAINING_RUNNER || 'ubuntu-latest' }}
    # Give "trial" keys that can only read, and let main alone use "release".
    environment: ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' && 'release' || 'trial' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - name: Install cloudhabit from its own repository
        if: ${{ hashFiles('src/cloudhabit/__init__.py') != '' }}
        id: repository
        run: pip install --constraint constraints.txt ".[train,s3]"
      - name: Install cloudhabit for a workspace
        if: ${{ steps.repository.outcome == 'skipped' }}
        run: pip install "cloudhabit[train,s3,lidar] @ ${CLOUDHABIT_SOURCE:?set this variable to the URL of a wheel or a git tag}"
        env:
          CLOUDHABIT_SOURCE: ${{ vars.CLOUDHABIT_SOURCE }}
      - name: Retrain
        run: >-
          cloudhabit retrain
          ${{ steps.repository.outcome == 'success' && '--labels labels' || '' }}
          ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' && '--release' || '' }}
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
        uses: actions/upload-artifact@v7
        with:
          name: comparison
          path: |
            results/summary.md
            results/comparison/
            results/*/comparison.html
    outputs:
      summary: ${{ steps.summary.outcome }}

  comment:
    needs: retrain
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.retrain.outputs.summary == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: comparison
      - run: gh pr comment "$PULL_REQUEST" --body-file summary.md
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
