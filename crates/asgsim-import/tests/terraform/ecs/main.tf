# Two groups in one ECS cluster, with services that reach them in each of the ways that there are.

variable "launch_type" {
  type    = string
  default = null
}

locals {
  pools = toset(["apps", "batch"])
}

resource "aws_ecs_cluster" "main" {
  name = "shop"
}

resource "aws_launch_template" "hosts" {
  name_prefix = "hosts"
  user_data = base64encode(<<-EOT
    #!/bin/bash
    echo ECS_CLUSTER=${aws_ecs_cluster.main.name} >> /etc/ecs/ecs.config
    echo ECS_CONTAINER_STOP_TIMEOUT=2m >> /etc/ecs/ecs.config
    echo ECS_ENABLE_SPOT_INSTANCE_DRAINING=true >> /etc/ecs/ecs.config
    echo TOKEN=SECRET
  EOT
  )
}

resource "aws_autoscaling_group" "pool" {
  for_each              = local.pools
  name                  = each.key
  min_size              = 1
  max_size              = 6
  desired_capacity      = 3
  availability_zones    = ["eu-west-1a"]
  protect_from_scale_in = true
  launch_template {
    id = aws_launch_template.hosts.id
  }
}

resource "aws_ecs_capacity_provider" "pool" {
  for_each = local.pools
  name     = "${each.key}-pool"
  auto_scaling_group_provider {
    auto_scaling_group_arn         = aws_autoscaling_group.pool[each.key].arn
    managed_termination_protection = "ENABLED"
    managed_scaling {
      status          = each.key == "apps" ? "ENABLED" : "DISABLED"
      target_capacity = 90
    }
  }
}

resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = concat(["FARGATE"], [for provider in aws_ecs_capacity_provider.pool : provider.name])
  default_capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.pool["apps"].name
    weight            = 1
  }
}

resource "aws_lb_target_group" "api" {
  port                 = 80
  protocol             = "HTTP"
  target_type          = "ip"
  vpc_id               = "vpc-1"
  deregistration_delay = 45
  health_check {
    interval          = 20
    healthy_threshold = 3
  }
}

resource "aws_ecs_task_definition" "api" {
  family       = "api"
  cpu          = "1 vCPU"
  network_mode = "awsvpc"
  container_definitions = jsonencode([
    { name = "app", image = "app", memory = 900, memoryReservation = 400, stopTimeout = 50, portMappings = [{ containerPort = 80, hostPort = 80 }] },
    { name = "proxy", image = "proxy", memory = 100, stopTimeout = 50, environment = [{ name = "TOKEN", value = "SECRET" }] },
  ])
}

resource "aws_ecr_repository" "worker" {
  name = "worker"
}

resource "aws_ecs_task_definition" "worker" {
  family                = "worker"
  memory                = 256
  container_definitions = jsonencode([{ name = "worker", image = aws_ecr_repository.worker.repository_url }])
}

resource "aws_ecs_service" "api" {
  name                               = "api"
  cluster                            = aws_ecs_cluster.main.id
  task_definition                    = aws_ecs_task_definition.api.arn
  launch_type                        = var.launch_type
  deployment_minimum_healthy_percent = 50
  deployment_maximum_percent         = 150
  load_balancer {
    target_group_arn = aws_lb_target_group.api.arn
    container_name   = "app"
    container_port   = 80
  }
  ordered_placement_strategy {
    type  = "binpack"
    field = "memory"
  }
}

resource "aws_appautoscaling_target" "api" {
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = "service/${aws_ecs_cluster.main.name}/${aws_ecs_service.api.name}"
  min_capacity       = 4
  max_capacity       = 20
}

resource "aws_ecs_service" "worker" {
  name            = "worker"
  cluster         = aws_ecs_cluster.main.id
  task_definition = "${aws_ecs_task_definition.worker.family}:${aws_ecs_task_definition.worker.revision}"
  desired_count   = 10
  capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.pool["apps"].name
    base              = 2
    weight            = 1
  }
  capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.pool["batch"].id
    weight            = 3
  }
}

resource "aws_ecs_service" "idle" {
  name            = "idle"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.worker.arn
  launch_type     = "EC2"
}

resource "aws_ecs_service" "reports" {
  name            = "reports"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.api.arn
  launch_type     = "FARGATE"
  desired_count   = 1
}

resource "aws_codedeploy_deployment_group" "apps" {
  app_name              = "shop"
  deployment_group_name = "hosts"
  service_role_arn      = "arn:aws:iam::111122223333:role/deploy"
  autoscaling_groups    = [aws_autoscaling_group.pool["apps"].id]
}

resource "aws_cloudwatch_event_rule" "leaving" {
  event_pattern = jsonencode({ source = ["aws.autoscaling"], detail = { AutoScalingGroupName = ["batch"] } })
}

resource "aws_autoscaling_notification" "apps" {
  group_names   = ["apps"]
  notifications = ["autoscaling:EC2_INSTANCE_TERMINATE"]
  topic_arn     = "arn:aws:sns:eu-west-1:111122223333:ops"
}

resource "aws_security_group" "namesake" {
  name = "apps"
  tags = { Pool = "apps" }
}
