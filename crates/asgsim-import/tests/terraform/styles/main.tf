# The ways in which people hand target groups and settings to a module.

variable "no_balancers" { default = [] }

locals {
  timeouts = { blue = 60, green = 90 }
}

module "pools" { source = "../modules/pools" }

module "bare" {
  source = "../modules/fleet"
  name   = "bare"
}

module "indexed" {
  source  = "../modules/fleet"
  name    = "indexed"
  classic = var.no_balancers
  targets = [module.pools.arns[0]]
}

module "whole" {
  source  = "../modules/fleet"
  name    = "whole"
  targets = concat(module.pools.arns, var.no_balancers)
}

module "by_key" {
  source  = "../modules/fleet"
  name    = "by-key"
  targets = [module.pools.by_key.blue.arn]
}

module "by_place" {
  source  = "../modules/fleet"
  name    = "by-place"
  targets = [module.pools.keyed_arns[0]]
}

module "by_element" {
  source  = "../modules/fleet"
  name    = "by-element"
  targets = [element(module.pools.arns, 0)]
}

module "attached" {
  source  = "../modules/fleet"
  name    = "attached"
  sources = { front = { arn = module.pools.green } }
}

module "service" {
  source   = "../modules/service"
  for_each = local.timeouts
  timeout  = each.value
  targets  = [module.pools.by_key[each.key].arn]
}

module "tuned" {
  source  = "../modules/fleet"
  name    = "tuned"
  spot    = true
  refresh = {}
  hooks   = [{ name = "drain", timeout = 600 }]
  schedules = {
    once    = { start_time = "2099-01-01T00:00:00Z", max_size = 3, desired_capacity = 2 }
    nightly = { recurrence = "0 22 * * *", min_size = -1, max_size = -1, desired_capacity = 1 }
  }
}

module "preferring" {
  source  = "../modules/fleet"
  name    = "preferring"
  refresh = { preferences = { warmup = 45 } }
}
