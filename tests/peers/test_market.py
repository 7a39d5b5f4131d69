"""The market's observations against the package `ta` and statsmodels."""

import numpy as np
import pandas as pd
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.statespace.sarimax import SARIMAX
from support import PeerTest, hotloop
from ta import momentum, others, trend, volatility, volume

WARM_UP, FEATURES, AHEAD = 52, 43, 5


def invent_bars(count):
    """Fat-tailed returns that follow each other, and bars without volume."""
    rng = np.random.default_rng(0)
    returns = 0.005 * rng.standard_t(4, count)
    for i in range(1, count):
        returns[i] += 0.4 * returns[i - 1]
    bars = pd.DataFrame(index=pd.date_range("2021-01-01", periods=count, freq="h", name="time"))
    bars["close"] = 3000 * np.exp(returns.cumsum())
    bars["open"] = bars.close.shift(fill_value=3000) * np.exp(rng.normal(0, 0.001, count))
    ends = bars[["open", "close"]]
    bars["high"] = ends.max(axis=1) * (1 + rng.exponential(0.003, count))
    bars["low"] = ends.min(axis=1) / (1 + rng.exponential(0.003, count))
    bars["volume"] = rng.lognormal(5, 1, count) * (rng.random(count) > 0.01)
    return bars


def features(bars):
    """In the order of the observation. A term that would divide by zero volume counts as 0."""
    h, lo, c, v = bars.high, bars.low, bars.close, bars.volume
    raw = {"open": bars.open, "high": h, "low": lo, "close": c, "volume": v, "quote": v * c}
    changes = {name: np.log(x.where(x > 0)).diff().fillna(0) for name, x in raw.items()}
    vortex, kst = trend.VortexIndicator(h, lo, c), trend.KSTIndicator(c)
    aroon, bands = trend.AroonIndicator(h, lo), volatility.BollingerBands(c)
    keltner, donchian = volatility.KeltnerChannel(h, lo, c, 10), volatility.DonchianChannel(c, c, c)
    indicators = {
        "RSI": momentum.rsi(c),
        "money flow": volume.money_flow_index(h, lo, c, v),
        "true strength": momentum.tsi(c),
        "ultimate": momentum.ultimate_oscillator(h, lo, c),
        "awesome": momentum.awesome_oscillator(h, lo),
        "MACD": trend.macd_diff(c),
        "vortex plus": vortex.vortex_indicator_pos(),
        "vortex minus": vortex.vortex_indicator_neg(),
        "vortex gap": vortex.vortex_indicator_diff().abs(),
        "TRIX": trend.trix(c),
        "mass": trend.mass_index(h, lo),
        "CCI": trend.cci(h, lo, c),
        "detrended": trend.dpo(c),
        "KST": kst.kst(),
        "KST signal": kst.kst_sig(),
        "KST gap": kst.kst_diff(),
        "Aroon up": aroon.aroon_up(),
        "Aroon down": aroon.aroon_down(),
        "Aroon gap": aroon.aroon_indicator(),
        "Bollinger upper": bands.bollinger_hband(),
        "Bollinger lower": bands.bollinger_lband(),
        "Bollinger middle": bands.bollinger_mavg(),
        "above Bollinger": bands.bollinger_hband_indicator(),
        "below Bollinger": bands.bollinger_lband_indicator(),
        "above Keltner": keltner.keltner_channel_hband_indicator(),
        "below Keltner": keltner.keltner_channel_lband_indicator(),
        "Donchian top": c >= donchian.donchian_channel_hband(),
        "Donchian bottom": c <= donchian.donchian_channel_lband(),
        "accumulation": volume.acc_dist_index(h, lo, c, v),
        "on-balance": volume.on_balance_volume(c, v),
        "Chaikin": volume.chaikin_money_flow(h, lo, c, v),
        "force": volume.force_index(c, v, 2),
        "ease": volume.sma_ease_of_movement(h, lo, v.where(v > 0, np.inf), 20),
        "price trend": volume.volume_price_trend(c, v),
        "negative volume": volume.negative_volume_index(c, v),
        "return": others.daily_return(c),
        "log return": others.daily_log_return(c),
    }
    return pd.DataFrame(changes | indicators).astype(float)


class Market(PeerTest):
    def setUp(self):
        self.bars = invent_bars(3500)
        self.path = self.new_folder() / "prices.csv"
        self.bars.to_csv(self.path)

    def observe(self, **options):
        settings = {"csv": str(self.path), "split": "all", "forecast_len": AHEAD} | options
        actions = "8\n" * len(self.bars)
        lines = hotloop("trace", "market", "--actions", "-", settings=settings, text=actions)
        self.assertEqual(len(lines), len(self.bars) - WARM_UP)
        return np.array([line["obs"] for line in lines])

    def test_indicators_are_those_of_ta(self):
        ours, raw = self.observe(), features(self.bars)[WARM_UP:]
        self.assertEqual(raw.shape[1], FEATURES)
        spread = raw.cummax() - raw.cummin()
        scaled = ((raw - raw.cummin()) / spread).where(spread != 0, 0)
        for column, name in enumerate(raw):
            self.assertEqual(np.ptp(ours[:, column]), 1, name)
            difference = np.abs(ours[:, column] - scaled[name].to_numpy()).max()
            self.assert_within(name, difference, 1e-4)

    def test_the_forecast_is_that_of_statsmodels(self):
        returns = np.diff(np.log(self.bars.close.to_numpy()))
        for confidence, bar in (0.95, 200), (0.7, 1024), (0.99, 3499):
            ours = self.observe(confidence_interval=confidence)[bar - WARM_UP, FEATURES + 1 : -5]
            y = 100 * returns[:bar]  # SARIMAX's optimiser needs numbers near 1
            least_squares = AutoReg(y, 1, trend="n").fit().get_prediction(bar, bar + AHEAD - 1)
            likelihood = SARIMAX(y).fit(disp=False).get_forecast(AHEAD)
            # The exact likelihood also counts the first return.
            for name, fit, limit in ("AutoReg", least_squares, 1e-6), ("SARIMAX", likelihood, 5e-3):
                bounds = fit.conf_int(alpha=1 - confidence)
                theirs = np.concatenate([fit.predicted_mean, bounds.ravel()]) / 100
                difference = np.abs(ours - theirs).max() / np.abs(theirs).max()
                self.assert_within(f"{name}, as a share of the bounds", difference, limit)
