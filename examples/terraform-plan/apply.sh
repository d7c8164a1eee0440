#!/bin/sh
# Applies exactly the plan that was made, and only if it changes something.
set -eu

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

terraform init -input=false
status=0
terraform plan -detailed-exitcode "-out=$folder/tfplan" || status=$?
if [ "$status" -eq 2 ] && [ -s "$folder/tfplan" ]; then
    terraform apply "$folder/tfplan"
else
    exit "$status"
fi
