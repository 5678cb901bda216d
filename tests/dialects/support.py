import json


def algebra(client, sql):
    return json.loads(client.one(f"EXPLAIN ALGEBRA {sql}"))


def execution(client, tree):
    """The statement that runs a tree."""
    return f"EXECUTE ALGEBRA {client.connection.escape(json.dumps(tree))}"
