# Releases the version in pyproject.toml; mk/release.py says how.
# The repository variable IMAGE_REGISTRY holds the host name of GitHub's container registry.
name: release

on: workflow_dispatch

permissions: {}

concurrency:
  group: release

jobs:
  publish:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # pushes the tags
      packages: write # pushes the image
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false

      - name: Prepare to build for arm64 too
        run: |
          sudo apt-get update -qq && sudo apt-get install -qq -y qemu-user-static
          docker buildx create --use

      - name: Publish the image, and tag the commit that pulls it
        env:
          GH_TOKEN: ${{ github.token }}
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
        run: |
          docker login "${REGISTRY:?set the repository variable IMAGE_REGISTRY}" \
            --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          gh auth setup-git
          python3 mk/release.py "$REGISTRY/$GITHUB_REPOSITORY"
