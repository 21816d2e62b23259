name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: site-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.12-bookworm # Debian, for its Chromium
    timeout-minutes: 60
    env:
      REPO_URL: ${{ github.server_url }}/${{ github.repository }}
      SITE_URL: ${{ vars.SITE_URL || format('https://{0}.github.io/{1}/', github.repository_owner, github.event.repository.name) }}
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: .cache/data
          key: mnist-and-fashion-mnist
      - name: Test, then build strictly on the full data
        run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: site

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: site
          path: site
      # To a branch, because Colab can open the notebooks only from a repository.
      - name: Push the site to the gh-pages branch
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          pipx run ghp-import --no-jekyll --no-history --push --force site
