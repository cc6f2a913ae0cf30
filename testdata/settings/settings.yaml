max-burst: from-file
title: from-file
server:
  listen_address: from-file
  timeout: from-file
metrics:
  path: from-file
database:
  pool:
    size: from-file
