"""Resolvers for the two values that DVC needs."""

from omegaconf import OmegaConf


def _conf_hash() -> str:
    from foldwise.config.params import conf_hash
    from foldwise.core.project import conf_folder

    return conf_hash(conf_folder())


OmegaConf.register_new_resolver("foldwise_conf_hash", _conf_hash, replace=True)
OmegaConf.register_new_resolver("foldwise_data_file", lambda path: path or "data", replace=True)
