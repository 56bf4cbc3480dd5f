# Pushing the tag v1.2.3 publishes the image, and points v1 at a commit whose action.yml pulls it by digest.
# The repository variable IMAGE_REGISTRY holds the host name of GitHub's container registry.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency:
  group: release

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # moves the major tag
      packages: write # pushes the image
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false

      - name: Build the image, and run it against the stand-in for GitHub
        run: ENGINE=docker make image

      - name: Publish that image
        env:
          GH_TOKEN: ${{ github.token }}
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
        run: |
          image="${REGISTRY:?set the repository variable IMAGE_REGISTRY}/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker tag flagdiff-action "$image"
          docker push "$image"
          pinned=$(docker inspect --format '{{index .RepoDigests 0}}' "$image")
          sed -i "s|^  image: Dockerfile$|  image: docker://$pinned|" action.yml

      - name: Point the major tag at it
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message "Pull the image of $GITHUB_REF_NAME" action.yml
          git push --force origin "HEAD:refs/tags/${GITHUB_REF_NAME%%.*}"
