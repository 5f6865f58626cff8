resource "castoff_wait" "join" {
  count  = length(var.nodes)
  host   = castoff_job.join[count.index].host
  name   = castoff_job.join[count.index].name
  run_id = castoff_job.join[count.index].run_id
}

output "joined" {
  value = [for wait in castoff_wait.join : nonsensitive(wait.outputs.joined)]
}
