defaults: [auto, _self_]
assessment: nested
