# @package methods.avqi
kind: avqi
