variable "hosts" {
  description = "The machines, by any name. In real use these come from the resources that make them."
  type        = map(object({ address = string, port = optional(number, 22) }))
}

variable "user" {
  description = "The login."
  type        = string
}

variable "key_file" {
  description = "The private key that logs in."
  type        = string
}
