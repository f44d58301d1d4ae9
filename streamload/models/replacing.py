from streamload.atomic import writing_folder

replacing = writing_folder
