defaults: [auto, _self_]
assessment: test
