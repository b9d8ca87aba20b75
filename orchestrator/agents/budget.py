"""What a run's agents have spent, against `limits`."""

from orchestrator.sdk import StepContext, StepFailed
from orchestrator.workspaces.ledger import RunLedger

_SPENT = "spent"


class Budget:
    def __init__(self, ledger: RunLedger, turns: int | None, cost: float | None) -> None:
        self._ledger = ledger
        self._turns = turns
        self._cost = cost

    async def start_turn(self, step: StepContext, resumed: bool) -> float | None:
        """Counts a turn, and returns what it may cost. Pauses a run that has used up either limit."""
        turns, cost = await self._spent(step)
        if self._turns and turns >= self._turns and not resumed:
            raise await self._pause(
                step, f"has had {turns} agent turn(s)", f"agentTurnsPerRun ({self._turns})"
            )
        if self._cost and cost >= self._cost:
            raise await self.overspent(step)
        await self._add(step, 0 if resumed else 1, 0)
        return self._cost - cost if self._cost else None

    async def charge(self, step: StepContext, cost: float) -> None:
        await self._add(step, 0, cost)

    async def overspent(self, step: StepContext) -> StepFailed:
        _, cost = await self._spent(step)
        return await self._pause(step, f"has spent {cost:.4g} on agents", f"agentCostPerRun ({self._cost:g})")

    async def _pause(self, step: StepContext, fact: str, limit: str) -> StepFailed:
        reason = f"the run {fact}, which reaches limits.{limit}; retry it to allow as much again"
        await self._ledger.pause(step.run_id, reason)
        return StepFailed(reason)

    async def _spent(self, step: StepContext) -> tuple[int, float]:
        spent = await self._ledger.recall(step.run_id, step.life, _SPENT) or {}
        return spent.get("turns", 0), spent.get("cost", 0)

    async def _add(self, step: StepContext, turns: int, cost: float) -> None:
        earlier_turns, earlier_cost = await self._spent(step)
        spent = {"turns": earlier_turns + turns, "cost": earlier_cost + cost}
        await self._ledger.remember(step.run_id, step.life, _SPENT, spent)
