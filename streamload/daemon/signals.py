from streamload.signals import on_signal as on_signal
