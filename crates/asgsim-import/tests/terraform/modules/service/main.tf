# A module that wraps another, and adds a hook to its group.

variable "targets" { default = [] }
variable "timeout" {}

module "fleet" {
  source  = "../fleet"
  name    = "service"
  targets = var.targets
}

resource "aws_autoscaling_lifecycle_hook" "drain" {
  name                   = "drain"
  autoscaling_group_name = module.fleet.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = var.timeout
}
