# One class per label; healthy and pathological when there are only two.
classes: {}
sex: null
