"""An S3 server that checks signatures and policies (moto)."""

import json
import os
import sys
import urllib.request
from typing import NamedTuple

import boto3
from botocore.config import Config

from tests.bed.service import Service
from tests.bed.support import LOOPBACK, unique

REGION = "us-east-1"


class Keys(NamedTuple):
    access_id: str
    access_key: str
    token: str | None = None

    def credential(self):
        return {"ACCESSID": self.access_id, "ACCESSKEY": self.access_key, "STSTOKEN": self.token}


def policy(*statements):
    """Each statement is (effect, action, resource)."""
    fields = ("Effect", "Action", "Resource")
    listed = [dict(zip(fields, statement, strict=True)) for statement in statements]
    return json.dumps({"Version": "2012-10-17", "Statement": listed})


def credential_clause(credential):
    """The text of a CREDENTIAL clause and its arguments, without the keys that are None."""
    given = {key: value for key, value in credential.items() if value is not None}
    return f"CREDENTIAL ({', '.join(f'{key} = %s' for key in given)})", list(given.values())


def create_location(client, url, **credential):
    """Creates a location and returns its name."""
    name = unique("loc")
    clause, values = credential_clause(credential)
    client.execute(f"CREATE LOCATION {name} URL = %s {clause if values else ''}", url, *values)
    return name


class S3(Service):
    """`keys` may do anything, and `client` is the official SDK's with them."""

    def __init__(self, folder):
        super().__init__(folder)
        self.endpoint = f"http://{LOOPBACK}:{self.port}"
        self.keys = Keys("unchecked", "unchecked")
        self.client = None

    def command(self):
        return [sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", self.port]

    def environment(self):
        return os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}

    def start(self, detached=False):
        super().start(detached)
        self.keys = self.create_user(("Allow", "*", "*"))
        # From here on, every request must be signed.
        address = f"{self.endpoint}/moto-api/reset-auth"
        request = urllib.request.Request(address, b"0", {"Content-Type": "text/plain"})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        self.client = self.connect("s3")
        return self

    def connect(self, service):
        config = Config(
            proxies={},
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        return boto3.client(
            service,
            endpoint_url=self.endpoint,
            region_name=REGION,
            aws_access_key_id=self.keys.access_id,
            aws_secret_access_key=self.keys.access_key,
            config=config,
        )

    def create_user(self, *statements):
        iam, name = self.connect("iam"), unique("user")
        iam.create_user(UserName=name)
        iam.put_user_policy(UserName=name, PolicyName=name, PolicyDocument=policy(*statements))
        made = iam.create_access_key(UserName=name)["AccessKey"]
        return Keys(made["AccessKeyId"], made["SecretAccessKey"])

    def temporary_keys(self):
        iam, name = self.connect("iam"), unique("role")
        trust = {"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"}
        document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
        role = iam.create_role(RoleName=name, AssumeRolePolicyDocument=document)["Role"]
        everything = policy(("Allow", "*", "*"))
        iam.put_role_policy(RoleName=name, PolicyName=name, PolicyDocument=everything)
        made = self.connect("sts").assume_role(RoleArn=role["Arn"], RoleSessionName=name)
        fields = ("AccessKeyId", "SecretAccessKey", "SessionToken")
        return Keys(*(made["Credentials"][field] for field in fields))

    def create_bucket(self):
        name = unique("bucket").replace("_", "-")
        self.client.create_bucket(Bucket=name)
        return name

    def put(self, bucket, key, content):
        self.client.put_object(Bucket=bucket, Key=key, Body=content)

    def get(self, bucket, key):
        return self.client.get_object(Bucket=bucket, Key=key)["Body"].read()

    def list(self, bucket, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [item["Key"] for page in pages for item in page.get("Contents", [])]

    def credential(self):
        return self.keys.credential() | {"HOST": self.endpoint}
