# Keys that pair up, and lists that look whole, where something that the plan does not show does the choosing.

variable "order" { default = [1, 0] }
variable "stage" { default = "test" }

locals {
  groups = { api = { front = "web" }, web = { front = "api" } }
}

resource "aws_lb_target_group" "keyed" {
  for_each             = { api = 5, web = 600 }
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = each.value
}

resource "aws_lb_target_group" "counted" {
  count                = 2
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = [5, 600][count.index]
}

resource "aws_lb_target_group" "live" {
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = 900
}

resource "aws_autoscaling_group" "by_member" {
  for_each             = local.groups
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = [aws_lb_target_group.keyed[each.value.front].arn]
}

resource "aws_autoscaling_group" "by_order" {
  count                = 2
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = [aws_lb_target_group.counted[var.order[count.index]].arn]
}

resource "aws_autoscaling_group" "filtered" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = [for key, group in aws_lb_target_group.keyed : group.arn if key != "web"]
}

resource "aws_autoscaling_group" "staged" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = var.stage == "live" ? [aws_lb_target_group.live.arn] : null
}
