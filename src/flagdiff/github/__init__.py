"""GitHub's API and its runner's files. The only package that imports PyGithub."""
