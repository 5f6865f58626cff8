data "castoff_job" "seed" {
  host = castoff_job.seed.host
  name = castoff_job.seed.name
  wait = "exit"
}
