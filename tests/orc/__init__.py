"""The ORC reader, through Hive tables."""
