"""A server for each test, and boto3 clients whose every answer is held against botocore's service model."""

import json
import subprocess
import unittest
import urllib.error
import urllib.request
from xml.etree import ElementTree

import boto3

QUEUE_ARN = "arn:aws:sqs:us-east-1:123456789012:drain"
TOPIC_ARN = "arn:aws:sns:us-east-1:123456789012:drain"
WEB = {"AutoScalingGroupName": "web"}


class Served(unittest.TestCase):
    """Each server must end with the exit status in `self.status`."""

    SCENARIO = ""
    status = 0

    def serve(self, *options, more=""):
        command = ["asgsim", "serve", "-", "--port", "0", "--speed", "0", *options]
        server = self.enterContext(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        self.addCleanup(self.stop, server)
        server.stdin.write(more + self.SCENARIO)
        server.stdin.close()
        self.url = server.stdout.readline().split()[-1]
        self.aws = self.client("autoscaling")

    def stop(self, server):
        server.terminate()
        summary = server.stdout.read()
        self.assertEqual(server.wait(), self.status, summary)

    def client(self, service, **options):
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
        client = boto3.client(service, "us-east-1", endpoint_url=self.url, **keys, **options)
        client.meta.events.register("after-call", self.check_answer)
        self.addCleanup(client.close)
        return client

    def check_answer(self, http_response, model, **_):
        """botocore drops members that it does not know and misses none that are required, so this looks for both."""
        protocol, shape = model.metadata["protocol"], model.output_shape
        if http_response.status_code != 200 or not shape:
            return
        if protocol == "json":
            return self.check_json(json.loads(http_response.content), shape)
        root = ElementTree.fromstring(http_response.content)
        if protocol == "ec2":
            root.remove(root.find("{*}requestId"))
        self.check_xml(root if protocol == "ec2" else root[0], shape)

    def check_xml(self, element, shape):
        children = [(child.tag.split("}")[1], child) for child in element]
        if shape.type_name == "list":
            members = {shape.member.serialization.get("name", "member"): shape.member}
        elif shape.type_name == "structure":
            members = {member.serialization.get("name", name): member for name, member in shape.members.items()}
            self.assertLessEqual(set(shape.required_members), {name for name, _ in children})
        for name, child in children:
            self.check_xml(child, members[name])

    def check_json(self, value, shape):
        self.assertIsNotNone(value)
        if shape.type_name == "list":
            for entry in value:
                self.check_json(entry, shape.member)
        elif shape.type_name == "structure":
            for name, member in value.items():
                self.check_json(member, shape.members[name])

    def http(self, url, method="GET", headers={}):
        """The status and the body."""
        try:
            answer = urllib.request.urlopen(urllib.request.Request(url, method=method, headers=headers), timeout=30)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.read().decode()

    def post(self, path):
        self.assertEqual(self.http(self.url + path, "POST")[0], 200)

    def advance(self, by):
        self.post(f"/clock/advance?by={by}")

    def instance(self, id):
        return json.loads(self.http(f"{self.url}/instances/{id}")[1])

    def group(self):
        return self.aws.describe_auto_scaling_groups(AutoScalingGroupNames=["web"])["AutoScalingGroups"][0]

    def states(self):
        return [instance["LifecycleState"] for instance in self.group()["Instances"]]
