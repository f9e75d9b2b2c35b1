# Target groups, given out as a list, as a map, and one by one.

resource "aws_lb_target_group" "listed" {
  count                = 2
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = [10, 600][count.index]
}

resource "aws_lb_target_group" "keyed" {
  for_each             = { blue = 20, green = 700 }
  port                 = 80
  protocol             = "TCP"
  vpc_id               = "vpc-1"
  deregistration_delay = each.value
}

output "arns" { value = aws_lb_target_group.listed[*].arn }
output "by_key" { value = aws_lb_target_group.keyed }
output "keyed_arns" { value = [for group in aws_lb_target_group.keyed : group.arn] }
output "green" { value = aws_lb_target_group.keyed["green"].arn }
