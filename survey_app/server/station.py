"""Joins the fleet to its watchers, and checks its model's health. Only that check runs off the event loop."""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from selfloc_core.evaluation.health import Health, Verdict, check_health
from selfloc_core.live.fleet import Fleet, PostedScan
from selfloc_core.live.presence import ZoneEvent
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.model import Model
from survey_app.server.messages import HealthReport, ModelFacts, ZoneChange, device_fix
from survey_app.server.mqtt import MqttPublisher
from survey_app.server.site_map import SiteMap
from survey_app.server.stream import Event, EventStream

_HEALTH_KEPT_S = 60.0


class Station:
    def __init__(
        self, fleet: Fleet, site_map: SiteMap, mqtt: MqttPublisher | None, tell: Callable[[str], object]
    ) -> None:
        self.fleet, self.site_map, self.stream = fleet, site_map, EventStream()
        self._mqtt, self._tell, self._loaded_s = mqtt, tell, time.time()
        self._health: asyncio.Task[Health] | None = None
        self._health_until_s, self._told_advice = 0.0, ""

    def post(self, posted: PostedScan) -> Any:
        return self._publish(posted.device, self.fleet.post(posted))

    def fixes(self) -> list[Any]:
        return [device_fix(device, latest) for device, latest in self.fleet.service.latest.items()]

    def present_state(self) -> Iterator[Event]:
        yield self._site_event()
        yield from (("fix", fix) for fix in self.fixes())

    def locate_phones(self, disconnected: list[str]) -> None:
        for device, event in self.fleet.locate_submitted():
            self._publish(device, event)
        for device in disconnected:
            self.forget(device)

    def forget(self, device: str) -> None:
        self._publish_zone_event(device, self.fleet.forget(device))
        self.stream.send("gone", {"device": device})
        if self._mqtt:
            self._mqtt.gone(device)

    def forget_idle(self) -> None:
        for device in self.fleet.idle_devices():
            self.forget(device)

    def take_up(self, model: Model, site_map: SiteMap) -> None:
        self.fleet.use(model)
        self._health = None
        self._show(site_map)

    def take_up_atlas(self, atlas: Atlas, site_map: SiteMap) -> None:
        self.fleet.use_atlas(atlas)
        self._show(site_map)

    def drop_model(self) -> None:
        self.fleet.drop_model()
        for device in list(self.fleet.service.latest):
            self.forget(device)
        self.stream.send(*self._site_event())

    async def health(self) -> HealthReport:
        model, sample, loaded_s = self.fleet.model, self.fleet.sample, self._loaded_s
        if self._health is None or (self._health.done() and time.monotonic() > self._health_until_s):
            check = partial(check_health, model, sample.scans(), sample.located_share)
            self._health = asyncio.create_task(asyncio.to_thread(check))
            self._health_until_s = time.monotonic() + _HEALTH_KEPT_S
        fit = await asyncio.shield(self._health)
        if fit.verdict == Verdict.UNKNOWN:  # which is quick to find, and soon out of date
            self._health_until_s = 0
        errors_m, provenance = model.held_out.errors_m, model.provenance
        error_m = float(errors_m.mean()) if len(errors_m) else None
        facts = ModelFacts(provenance.method, provenance.simulated, len(model.site.aps), error_m, loaded_s)
        return HealthReport(facts, len(self.fleet), sample.located_share, fit)

    async def tell_of_health(self) -> None:
        fit = (await self.health()).fit
        if fit.verdict in (Verdict.UPDATE, Verdict.SURVEY_AGAIN) and fit.advice != self._told_advice:
            self._told_advice = fit.advice
            self._tell(fit.advice)

    def _show(self, site_map: SiteMap) -> None:
        self.site_map, self._loaded_s = site_map, time.time()
        self.stream.send(*self._site_event())

    def _site_event(self) -> Event:
        return "site", {"time": time.time(), "loaded": self._loaded_s, "has_model": self.fleet.has_model}

    def _publish(self, device: str, event: ZoneEvent | None) -> Any:
        latest = self.fleet.service.latest[device]
        self.stream.send("fix", fix := device_fix(device, latest))
        self._publish_zone_event(device, event)
        if self._mqtt:
            self._mqtt.fix(device, latest)
        return fix

    def _publish_zone_event(self, device: str, event: ZoneEvent | None) -> None:
        if event:
            self.stream.send("zone", change := ZoneChange(device, time.time(), event.left, event.entered))
            if self._mqtt:
                self._mqtt.zone_change(change)
