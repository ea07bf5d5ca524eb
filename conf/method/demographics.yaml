# @package methods.demographics
kind: demographics
