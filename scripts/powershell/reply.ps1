# The reply: marked lines for the client.
