variable "ssh_config" {
  description = "An ssh_config file that tells root's ssh how to log in to the bastion."
  type        = string
}

variable "bastion" {
  description = "The host that can reach the target."
  type        = string
}

variable "target" {
  description = "HOST:PORT of an HTTP service, as the bastion sees it."
  type        = string
}

variable "local_port" {
  description = "The tunnel's port on this machine."
  type        = number
  default     = 8080
}
