#!/bin/sh
# Runs govulncheck on what ships, or says that its database is out of reach.
set -eu
database=${GOVULNDB:-https://vuln.go.dev}
if ! curl --silent --fail --max-time 15 --output /dev/null "$database/index/db.json"; then
	echo "!!! NOT RUN: govulncheck, because its database $database cannot be reached."
	exit 0
fi
go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db "$database" . ./cmd/appenv ./cmd/terraform-provider-appenv ./client
