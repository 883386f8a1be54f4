"""A sweeper that hands all the jobs of a multirun to Foldwise's engine as one plan."""

from dataclasses import dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


@dataclass
class PlanSweeperConf:
    _target_: str = "hydra_plugins.foldwise_plugin.sweeper.PlanSweeper"
    params: dict[str, str] | None = None


ConfigStore.instance().store(group="hydra/sweeper", name="foldwise", node=PlanSweeperConf)


class PlanSweeper(Sweeper):
    def __init__(self, params: dict[str, str] | None = None) -> None:
        self.params = params or {}

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.context, self.task_function, self.whole = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> Any:
        from foldwise.cli.application import run_sweep
        from foldwise.config.compose import expand

        arguments = [*(f"{key}={value}" for key, value in self.params.items()), *arguments]
        jobs = expand(self.context.config_loader, self.whole.hydra.job.config_name, arguments)
        is_basic = self.whole.hydra.launcher._target_.endswith(".BasicLauncher")
        run_sweep(jobs, arguments, launch=None if is_basic else self._launch)

    def _launch(self, jobs: list[list[str]]) -> list[Any]:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self.context, task_function=self.task_function, config=self.whole
        )
        return [job.return_value for job in launcher.launch(jobs, initial_job_idx=0)]
