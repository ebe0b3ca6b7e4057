# For .github/workflows, with preview.yaml at the repository's root.
name: Preview
on:
  pull_request:
    types: [opened, synchronize, reopened, closed]
permissions: {contents: read, pull-requests: write}
concurrency: preview-${{ github.event.number }}
env:
  APPENV_URL: ${{ vars.APPENV_URL }}
  APPENV_TOKEN: ${{ secrets.APPENV_TOKEN }}
  PREVIEW: shop-pr-${{ github.event.number }}

jobs:
  test:
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: "1.26"}
      - run: go install github.com/acme/function-appenv/cmd/appenv@latest
      - name: Say what will change
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          appenv apply preview.yaml --name "$PREVIEW" --keep-for 3d --dry-run -o markdown > plan.md || echo "It is refused."
          gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
      - run: appenv apply preview.yaml --name "$PREVIEW" --keep-for 3d --yes --wait --timeout 30m
      - run: appenv connection "$PREVIEW" -o github
      - name: Run the tests
        run: psql "$DATABASE_URL" --command "select 'the tests have a database'"

  remove:
    if: github.event.action == 'closed'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", cache: false}
      - run: go install github.com/acme/function-appenv/cmd/appenv@latest
      - run: appenv delete "$PREVIEW" --ignore-not-found --yes
