"""A custom termination policy that offers every instance that it is asked about."""

import json
import sys

json.dump({"InstanceIDs": [instance["InstanceId"] for instance in json.load(sys.stdin)["Instances"]]}, sys.stdout)
