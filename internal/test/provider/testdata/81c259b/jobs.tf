variable "host" {}

resource "castoff_job" "done" {
  host     = var.host
  name     = "done"
  command  = "echo word=hello >>$CASTOFF_OUTPUT"
  env      = { TIER = "gold" }
  file     = ["conf"]
  triggers = { version = 2 }
  wait     = "exit"
}

resource "castoff_job" "live" {
  host     = var.host
  name     = "live"
  script   = "echo up; exec sleep 3600"
  triggers = { version = 2 }
  ready    = "log:up"
}

resource "castoff_wait" "done" {
  host   = var.host
  name   = castoff_job.done.name
  run_id = castoff_job.done.run_id
}
