# Whose each part is. Every case is a module, so that its local values cannot refer to another case.

module "paired" { source = "./paired" }
module "halved" { source = "./halved" }
module "stray" { source = "./stray" }
module "lone_alarm" { source = "./lone_alarm" }
module "two_alarms" { source = "./two_alarms" }
module "notified" { source = "./notified" }
module "lone_target" { source = "./lone_target" }
module "switched" { source = "./switched" }
module "two_templates" { source = "./two_templates" }
module "indirect" { source = "./indirect" }
