#!/usr/bin/env bash
# Backs up a database and then drops it. The script has set -e, and a hole all the same:
# "cli-replay faults" finds it.
set -eu

pg_dump --dbname shop | gzip >shop.sql.gz
aws s3 cp shop.sql.gz s3://backups/shop.sql.gz
psql --command 'DROP DATABASE shop'
echo "shop is archived"
