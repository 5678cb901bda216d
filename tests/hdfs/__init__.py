"""HDFS and Kerberos, against real NameNodes, DataNodes, KDCs and a metastore."""
