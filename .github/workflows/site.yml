name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: site-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }} # never a deployment

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm # Debian, for its browsers
      options: --privileged # the marker's sandbox needs namespaces of its own
    timeout-minutes: 120
    env:
      REPO_URL: ${{ github.server_url }}/${{ github.repository }}
      SITE_URL: ${{ vars.SITE_URL || format('https://{0}.github.io/{1}/', github.repository_owner, github.event.repository.name) }}
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/cache@v6
        with:
          path: .cache/data
          key: mnist-fashion-mnist-and-shakespeare
      - name: Test, then build strictly on the full data
        run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: site/downloads/*.ipynb

  unit-tests:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        include:
          - os: windows-latest # which lets nobody replace a file that is open
            flags: -k "not replaced_while_it_is_read"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install -e ".[dev]"
      - run: python -m pytest ${{ matrix.flags }}

  oldest-libraries:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: bash .ci/oldest

  deploy:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Colab opens a notebook only from a repository, so they get a branch of their own.
  notebooks:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
          path: ${{ runner.temp }}/notebooks
      - name: Replace the notebooks branch
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          git switch --orphan notebooks
          cp "$RUNNER_TEMP"/notebooks/*.ipynb .
          git add -- *.ipynb
          git commit -m "Build the notebooks from $GITHUB_SHA"
          git push --force origin notebooks
