# A hook on one of two groups, beside a third that it cannot name.

locals {
  hooks = { drain = { group = "blue" } }
}

resource "aws_autoscaling_group" "coloured" {
  for_each             = toset(["blue", "green"])
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
}

resource "aws_autoscaling_group" "other" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
}

resource "aws_autoscaling_lifecycle_hook" "drain" {
  for_each               = local.hooks
  name                   = each.key
  autoscaling_group_name = aws_autoscaling_group.coloured[each.value.group].name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
}
