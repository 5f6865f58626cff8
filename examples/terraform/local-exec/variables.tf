variable "hosts" {
  description = "The machines as castoff's -H takes them, such as ops@192.0.2.10:22."
  type        = list(string)
}

variable "key_file" {
  description = "The private key that logs in."
  type        = string
}

variable "join_token" {
  description = "A secret for bootstrap.sh."
  type        = string
  sensitive   = true
}

variable "role" {
  description = "The argument for bootstrap.sh."
  type        = string
  default     = "web"
}
