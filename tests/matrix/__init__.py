"""One suite against every generation of the Hive Metastore: `make test-matrix`."""
