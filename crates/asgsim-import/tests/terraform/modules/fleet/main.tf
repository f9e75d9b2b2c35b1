# A module for any group: every argument is a variable, and most default to nothing.

variable "name" {}
variable "create" { default = true }
variable "classic" { default = [] }
variable "targets" { default = [] }
variable "sources" { default = {} }
variable "desired" { default = null }
variable "check_type" { default = null }
variable "spot" { default = false }
variable "hooks" { default = [] }
variable "schedules" { default = {} }
variable "refresh" { default = null }

locals {
  template = aws_launch_template.this[0]
}

resource "aws_launch_template" "this" {
  count       = var.create ? 1 : 0
  name_prefix = var.name

  dynamic "instance_market_options" {
    for_each = var.spot ? ["spot"] : []
    content { market_type = instance_market_options.value }
  }
}

resource "aws_autoscaling_group" "this" {
  count              = var.create ? 1 : 0
  name_prefix        = var.name
  min_size           = 1
  max_size           = 4
  desired_capacity   = var.desired
  health_check_type  = var.check_type
  availability_zones = ["eu-west-1a"]
  load_balancers     = var.classic
  target_group_arns  = var.targets

  dynamic "launch_template" {
    for_each = [local.template]
    content {
      id      = launch_template.value.id
      version = launch_template.value.latest_version
    }
  }

  dynamic "initial_lifecycle_hook" {
    for_each = var.hooks
    content {
      name                 = initial_lifecycle_hook.value.name
      lifecycle_transition = "autoscaling:EC2_INSTANCE_TERMINATING"
      heartbeat_timeout    = try(initial_lifecycle_hook.value.timeout, null)
      default_result       = try(initial_lifecycle_hook.value.result, null)
    }
  }

  dynamic "instance_refresh" {
    for_each = var.refresh == null ? [] : [var.refresh]
    content {
      strategy = "Rolling"
      dynamic "preferences" {
        for_each = try([instance_refresh.value.preferences], [])
        content { instance_warmup = preferences.value.warmup }
      }
    }
  }
}

resource "aws_autoscaling_traffic_source_attachment" "this" {
  for_each               = var.sources
  autoscaling_group_name = aws_autoscaling_group.this[0].id

  traffic_source {
    identifier = each.value.arn
    type       = "elbv2"
  }
}

resource "aws_autoscaling_schedule" "this" {
  for_each               = var.schedules
  scheduled_action_name  = each.key
  autoscaling_group_name = join("", aws_autoscaling_group.this[*].name)
  recurrence             = try(each.value.recurrence, null)
  start_time             = try(each.value.start_time, null)
  min_size               = try(each.value.min_size, null)
  max_size               = try(each.value.max_size, null)
  desired_capacity       = try(each.value.desired_capacity, null)
}

output "name" { value = try(aws_autoscaling_group.this[0].name, "") }
