meta:
  name: database-move
  description: The test passes, but if the dump fails the script uploads an empty backup and drops the database.
  seal: auto
  intercept: ["@remote"]
run: {command: [./move.sh]}
expect: {stdout: "{{ .any }}shop is archived"}
steps:
  - match:
      argv: [pg_dump, --dbname, shop]
    respond:
      stdout: "CREATE TABLE orders (id integer);\n"

  - match:
      argv: [aws, s3, cp, shop.sql.gz, "s3://backups/shop.sql.gz"]
      files:
        - {path: shop.sql.gz, nonempty: true}

  - match:
      argv: [psql, --command, DROP DATABASE shop]
    respond:
      stdout: "DROP DATABASE\n"
